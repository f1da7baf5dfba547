_target_: chapelle_li.Items
