-- Wait until no other sqlrec is publishing in this schema.
select pg_advisory_xact_lock(hashtext('sqlrec'), hashtext({{ schema }}))
