{% set time = seconds('timestamp') %}
{% set in_test %}arm is not null{% if test_start is not none %} and {{ time }} > {{ test_start }}{% endif %}{% endset %}
-- Count or remove the impressions that have been kept for long enough.
{% if delete %}delete{% else %}select count(*){% endif %} from {{ impressions }}
where {{ time }} < {{ oldest }}
    -- The latest experiment's results need all of its impressions, so those go together.
    and not ({{ in_test }} and exists (select 1 from {{ impressions }} as later where {{ in_test }} and {{ time }} >= {{ oldest }}))
