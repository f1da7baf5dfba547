_target_: chapelle_li.Renewing
