import sys

from lagbandit.cli import main

sys.exit(main())
