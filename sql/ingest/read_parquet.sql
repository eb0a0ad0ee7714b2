{# A folder named like item=x must not become a column. #}
read_parquet({{ path }}, hive_partitioning = false)
