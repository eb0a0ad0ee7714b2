-- DuckDB only. Quotes around every value tell empty text from null, and `\.` from the end of the data.
copy (
{{ select }}
) to {{ csv }} (format csv, header false, force_quote *)
