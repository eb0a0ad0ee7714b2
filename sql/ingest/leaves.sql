-- One column per value in a nested source, as text, so that an id such as "2026-01-02" stays as it is.
-- One row per row of the source, or per element of the list that is spread. An empty list keeps its row.
select
{% for leaf in leaves %}
    {% if leaf.path is none %}
    c{{ leaf.column }}
    {% elif leaf.structure %}
    json_transform(c{{ leaf.column }} -> {{ leaf.path }}, {{ leaf.structure }})
    {% elif leaf.type %}
    try_cast(c{{ leaf.column }} -> {{ leaf.path }} as {{ leaf.type }})
    {% elif leaf.within is none %}
    (to_json(c{{ leaf.column }}) ->> {{ leaf.path or "'$'" }})
    {% elif spread and (leaf.column, leaf.within) == (spread.column, spread.within) %}
    (element ->> {{ leaf.path or "'$'" }})
    {% else %}
    cast(null as varchar)
    {% endif %}
        as c{{ loop.index0 }},
{% endfor %}
{% if spread %}
from (
    select
        *,
        unnest(list_resize(elements, greatest(len(elements), 1))) as element
    from (
        select *, coalesce(try_cast(to_json(c{{ spread.column }}) -> {{ spread.within or "'$'" }} as json[]), []) as elements
        from {{ source }}
    )
)
{% else %}
from {{ source }}
{% endif %}
