"""The SQL templates, installed as `sqlrec.sql`."""
