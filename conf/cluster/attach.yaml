# A Ray cluster that is already running. Run the command on one of its nodes.
kind: attach
address: auto  # host:port of the head; `auto` takes RAY_ADDRESS, or else the cluster on this machine
