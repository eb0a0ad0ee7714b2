-- A workbook's sheet as a CSV file.
copy (select * from {{ cells }}) to {{ path }} (format csv, header false)
