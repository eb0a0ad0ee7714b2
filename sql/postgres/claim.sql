-- Take the schema for this connection, unless another has it, or give it back. One row.
select {{ 'pg_try_advisory_lock' if take else 'pg_advisory_unlock' }}(hashtext('sqlrec'), hashtext({{ schema }})) as done
