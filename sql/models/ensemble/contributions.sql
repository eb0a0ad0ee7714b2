-- Each member's share of a score, split as the member splits its own. One row per user, item and cause.
with causes as (
{% for cause in causes %}
    {{ 'union all' if not loop.first else '' }}
    select
        {{ loop.index }} as member,
        user_key,
        item_key,
        kind,
        because_key,
        label,
        cast(contribution as {{ double }}) / nullif(sum(contribution) over (partition by user_key, item_key), 0) as part
    from {{ cause.relation }} as causes
{% endfor %}
),

parts as (
    select
        shares.user_key,
        shares.item_key,
        coalesce(causes.kind, 'model') as kind,
        causes.because_key,
        case
            when causes.kind is not null then causes.label
{% for cause in causes %}
            when shares.member = {{ loop.index }} then {{ cause.name }}
{% endfor %}
        end as label,
        shares.share * coalesce(causes.part, 1) as contribution
    from {{ shares }} as shares
    join {{ pairs }} as pairs on pairs.user_key = shares.user_key and pairs.item_key = shares.item_key
    left join causes
        on causes.member = shares.member
        and causes.user_key = shares.user_key
        and causes.item_key = shares.item_key
        and causes.part is not null
)

select user_key, item_key, kind, because_key, label, sum(contribution) as contribution
from parts
group by user_key, item_key, kind, because_key, label
