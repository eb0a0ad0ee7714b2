select to_regclass({{ name | literal }}) is not null as found
