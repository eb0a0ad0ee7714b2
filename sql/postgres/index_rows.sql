create unique index on {{ relation }} (row_key)
