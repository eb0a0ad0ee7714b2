-- An earlier file was too small to show that the user 0 stands for all guests.
update {{ events }} set user_id = null where user_id = '0'
