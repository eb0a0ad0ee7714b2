-- Take the schema for this connection or, if `local`, for this transaction, unless another has it. One row.
select {{ 'pg_try_advisory_xact_lock' if local else 'pg_try_advisory_lock' }}(hashtext('sqlrec'), hashtext({{ schema }})) as done
