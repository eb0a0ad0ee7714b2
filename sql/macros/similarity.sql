{# Every similarity from h to j has the form

       together / (from_part(h) * to_part(j) + shrink)

   where `together` is the number of users who have both, and an item's `size` is its number of users.
   On weights they are the dot product and the squared norm. Jaccard's denominator is the size of the union instead.
   A new measure is one more line in `exponents`. #}

{% macro raised(value, exponent) -%}
    {% if exponent == 0 %}{{ 1.0 }}
    {%- elif exponent == 1 %}{{ value }}
    {%- elif exponent == 0.5 %}sqrt({{ value }})
    {%- else %}pow({{ value }}, {{ exponent }})
    {%- endif %}
{%- endmacro %}

{# Side 0 is from_part and side 1 is to_part, or the other way round with `reverse`. `total` is N, the number of users. #}
{% macro part(matrix, settings, size, total) -%}
    {% set alpha = settings.alpha | default(0.5) -%}
    {% set exponents = {
        'support': [0, 0],
        'confidence': [1, 0],
        'lift': [1, 1],
        'jaccard': [1, 1],
        'cosine': [0.5, 0.5],
        'asymmetric-confidence': [1 - alpha, alpha],
        'asymmetric-cosine': [1 - alpha, alpha],
        'graph': [settings.from_power | default(0), settings.to_power | default(0)],
    } -%}
    {% set exponent = exponents[settings.similarity][1 - matrix if settings.reverse | default(false) else matrix] -%}
    {{ total if settings.similarity == 'support' and matrix == 0 else raised(size, exponent) }}
{%- endmacro %}

{% macro similarity(settings, together, from_size, to_size, total) -%}
    {% set shrink %}{% if settings.shrink | default(0) %} + {{ settings.shrink }}{% endif %}{% endset -%}
    {% if settings.similarity == 'jaccard' -%}
        {{ together }} / ({{ from_size }} + {{ to_size }} - {{ together }}{{ shrink }})
    {%- elif settings.similarity in ['support', 'confidence'] and not settings.reverse | default(false) -%}
        {{ together }} / ({{ part(0, settings, from_size, total) }}{{ shrink }})
    {%- else -%}
        {% if settings.similarity == 'lift' %}{{ total }} * {% endif %}{{ together }} / ({{ part(0, settings, from_size, total) }} * {{ part(1, settings, to_size, total) }}{{ shrink }})
    {%- endif %}
{%- endmacro %}

{# The correlation of two nodes' deviations over the entries that they share. Koren (2010) holds back small overlaps. #}
{% macro pearson(settings, together, dot, from_squares, to_squares) -%}
    {{ dot }} / nullif(sqrt({{ from_squares }} * {{ to_squares }}) + {{ settings.shrink }}, 0)
    {%- if settings.similarity == 'pearson-baseline' %} * ({{ together }} - 1) / nullif({{ together }} - 1 + {{ settings.overlap_shrink }}, 0){% endif %}
{%- endmacro %}

{# Thresholds are inclusive, and 1 / (sqrt(2) * sqrt(2)) is just under 0.5 in binary. #}
{% macro reaches(score, threshold) -%}
    {{ score }} >= {{ threshold - 1e-9 * threshold | abs }}
{%- endmacro %}

{# For one h, each measure ranks the j like together / (as_row(h) + as_col(j)), which the top-k product can do. #}
{% macro as_row(settings, size, total) -%}
    {% if settings.similarity == 'jaccard' -%}
        {{ size }} + {{ settings.shrink }}
    {%- elif not settings.shrink -%}
        {{ 0.0 }}
    {%- else -%}
        {{ settings.shrink }} / {{ part(0, settings, size, total) }}
    {%- endif %}
{%- endmacro %}

{% macro as_col(settings, size, total) -%}
    {{ part(1, settings, size, total) }}
{%- endmacro %}

{# The columns that the result tables show for any pair. `together` is a column of that name. Casts keep whole numbers
   from dividing as such, and from overflowing. #}
{% macro statistics(together, from_size, to_size, total) -%}
    {% set shared %}cast({{ together }} as {{ double }}){% endset -%}
    {% set ours %}cast({{ from_size }} as {{ double }}){% endset -%}
    {{ together }}
    {%- for name in ['support', 'confidence', 'lift', 'jaccard', 'cosine'] %},
    {{ similarity({'similarity': name}, shared if name == 'support' or name == 'lift' else together, ours, to_size, total) }} as {{ name }}
    {%- endfor %}
{%- endmacro %}
