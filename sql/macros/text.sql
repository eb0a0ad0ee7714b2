{# Text into words, tags and paths, on DuckDB, Spark and PostgreSQL. Where they differ, they come in that order. #}

{% set split = 'split' if dialect == 'spark' else 'regexp_split_to_array' %}

{# Thai, Lao, Myanmar, Khmer, kana and Han, which put no spaces between words. #}
{% set unspaced = '[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U0002ffff]' %}

{# Spark cannot part a letter from its accent, so it looks up the Latin, Greek and Cyrillic ones. #}
{% set accented =
    'àáâãäåāăąǎǟǡǻȁȃȧḁạảấầẩẫậắằẳẵặḃḅḇçćĉċčḉďḋḍḏḑḓèéêëēĕėęěȅȇȩḕḗḙḛḝẹẻẽếềểễệḟĝğġģǧǵḡĥȟḣḥḧḩḫẖìíîïĩīĭįǐȉȋḭḯỉị'
    'ĵǰķǩḱḳḵĺļľḷḹḻḽḿṁṃñńņňǹṅṇṉṋòóôõöōŏőơǒǫǭǿȍȏȫȭȯȱṍṏṑṓọỏốồổỗộớờởỡợṕṗŕŗřȑȓṙṛṝṟśŝşšșṡṣṥṧṩţťțṫṭṯṱẗùúûüũūŭůűų'
    'ưǔǖǘǚǜȕȗṳṵṷṹṻụủứừửữựṽṿŵẁẃẅẇẉẘẋẍýÿŷȳẏẙỳỵỷỹźżžẑẓẕǣǽẛǯάέήΐίϊόΰϋύώӑӓѓѐёӗӂӝӟйѝӣӥќӧўӯӱӳӵӹӭїѷӛӫ'
%}
{% set unaccented =
    'aaaaaaaaaaaaaaaaaaaaaaaaaaaaabbbccccccddddddeeeeeeeeeeeeeeeeeeeeeeeeefggggggghhhhhhhhiiiiiiiiiiiiiii'
    'jjkkkkklllllllmmmnnnnnnnnnooooooooooooooooooooooooooooooooooopprrrrrrrrrssssssssssttttttttuuuuuuuuuu'
    'uuuuuuuuuuuuuuuuuuuuvvwwwwwwwxxyyyyyyyyyyzzzzzzææſʒαεηιιιουυυωаагееежжзиииикоуууучыэіѵәө'
%}

{% macro is_unspaced(word) -%}
    {% if dialect == 'duckdb' -%}
    regexp_matches({{ word }}, '^{{ unspaced }}')
    {%- else -%}
    {{ word }} {{ 'rlike' if dialect == 'spark' else '~' }} '^{{ unspaced }}'
    {%- endif %}
{%- endmacro %}

{# Lower case, with no accents. In scripts such as Devanagari the marks are vowels, so they stay. #}
{% macro folded(value) -%}
    {% set lowered %}replace(translate(lower({{ value }}), 'øłđıς', 'oldiσ'), 'ß', 'ss'){% endset -%}
    {% if dialect == 'duckdb' -%}
    case
        when strlen({{ value }}) = length({{ value }}) then lower({{ value }})
        when regexp_matches({{ value }}, '[\x{900}-\x{109f}\x{1780}-\x{17ff}\x{3041}-\x{30ff}]') then nfc_normalize(lower({{ value }}))
        else strip_accents({{ lowered }})
    end
    {%- elif dialect == 'spark' -%}
    regexp_replace(translate({{ lowered }}, '{{ accented }}', '{{ unaccented }}'), r'[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]', '')
    {%- else -%}
    normalize(regexp_replace(normalize({{ lowered }}, nfd), '[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]', '', 'g'), nfc)
    {%- endif %}
{%- endmacro %}

{# A list of the runs of letters and digits. Web addresses and HTML tags are left out. #}
{% macro words(value) -%}
    {% set everywhere, found = ('', '$1') if dialect == 'spark' else (", 'g'", '\\1') -%}
    {% set plain %}regexp_replace({{ value }}, 'https?://[^ ]+|</?[a-zA-Z][^<>]*>', ' '{{ everywhere }}){% endset -%}
    {% set spaced %}regexp_replace({{ plain }}, '({{ unspaced }}+)', ' {{ found }} '{{ everywhere }}){% endset -%}
    {% if dialect == 'duckdb' -%}
    regexp_split_to_array({{ spaced }}, '[^\p{L}\p{M}\p{N}]+')
    {%- elif dialect == 'spark' -%}
    split({{ spaced }}, r'[^\p{L}\p{M}\p{N}]+')
    {%- else -%}
    regexp_split_to_array({{ spaced }}, '[^[:alnum:]\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u109f\u1780-\u17d3]+')
    {%- endif %}
{%- endmacro %}

{# A list of the tags in a value. A comma parts tags only where no | or ; does, so "Smith, J.|Lee, A." is two. #}
{% macro tags(value, commas=true) -%}
    {{ split }}({{ value }}, {% if commas %}case when {{ value }} like '%|%' or {{ value }} like '%;%' then '[|;]' else '[,，、]' end{% else %}'[|;]'{% endif %})
{%- endmacro %}

{# A list of the levels of "/Travel/Canada" or "Travel > Canada". #}
{% macro levels(value) -%}
    {{ split }}(trim(both ' />' from {{ value }}), ' *[/>][ />]*')
{%- endmacro %}

{% macro depth_of(levels) -%}
    {% if dialect == 'spark' %}size({{ levels }}){% else %}array_length({{ levels }}, 1){% endif %}
{%- endmacro %}

{# The first `depth` levels, as "Travel/Canada". #}
{% macro ancestor(levels, depth) -%}
    {% if dialect == 'spark' -%}
    array_join(slice({{ levels }}, 1, {{ depth }}), '/')
    {%- else -%}
    array_to_string({{ levels }}[1:{{ depth }}], '/')
    {%- endif %}
{%- endmacro %}

{# In a select list: one row for each element of a list, as text. #}
{% macro each_of(list) -%}
    {% if dialect == 'spark' %}explode(cast({{ list }} as array<string>)){% else %}cast(unnest({{ list }}) as {{ text }}){% endif %}
{%- endmacro %}

{# In a select list: one row for each number from 1 to `last`. #}
{% macro count_to(last) -%}
    {% if dialect == 'duckdb' -%}
    unnest(generate_series(1, {{ last }}))
    {%- elif dialect == 'spark' -%}
    explode(sequence(1, {{ last }}))
    {%- else -%}
    generate_series(1, {{ last }})
    {%- endif %}
{%- endmacro %}
