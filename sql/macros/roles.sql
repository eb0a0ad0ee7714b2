{% from 'macros/events.sql' import is_type, type_weight %}
{# What each event type means. docs/events.md has the same table. #}

{# A type with no case and no separators, so that "Add to cart", add_to_cart and AddToCart are one name. #}
{% macro bare_name(event) -%}
    replace(replace(replace(replace(lower({{ event }}), ' ', ''), '_', ''), '-', ''), '.', '')
{%- endmacro %}

{# The role of a type by its bare name, or null where the name is not known. #}
{% macro usual_role(name) -%}
    case
            when {{ name }} in (
                'view', 'viewed', 'viewitem', 'itemview', 'productview', 'productviewed', 'viewproduct',
                'viewedproduct', 'viewcontent', 'pageview', 'detailpageview', 'detailview', 'detail', 'pv', 'click',
                'clicks', 'clicked', 'selectitem', 'selectcontent', 'productclicked', 'productclick', 'visit', 'open',
                'read', 'play', 'watch', 'listen', 'mediaplay', 'mediacomplete', 'views', 'pagevisit', 'watched',
                'played'
            ) then 'browsing'
            when {{ name }} in (
                'cart', 'carts', 'addtocart', 'addedtocart', 'addcart', 'cartadd', 'addtobasket', 'addtobag',
                'productadded', 'productaddedtocart', 'viewcart', 'cartviewed', 'shoppingcartpageview', 'begincheckout',
                'checkoutstarted', 'startedcheckout', 'initiatecheckout', 'addshippinginfo', 'addpaymentinfo',
                'wishlist', 'addtowishlist', 'productaddedtowishlist', 'wishlistproductaddedtocart', 'bookmark', 'save',
                'fav', 'favorite', 'favourite', 'like', 'thumbsup', 'upvote', 'follow', 'share', 'productshared',
                'comment', 'commentcreated', 'rate', 'rating', 'review', 'productreviewed', 'download', 'cook', 'add',
                'checkout', 'startcheckout', 'checkoutstepviewed', 'checkoutstepcompleted', 'paymentinfoentered',
                'wishlisted', 'bookmarked', 'saved', 'favorited', 'collect', 'liked', 'rated'
            ) then 'intent'
            when {{ name }} in (
                'purchase', 'purchased', 'purchasecomplete', 'ecommercepurchase', 'inapppurchase', 'productpurchased',
                'buy', 'bought', 'order', 'orders', 'ordered', 'ordercompleted', 'completedorder', 'orderplaced',
                'placedorder', 'orderedproduct', 'checkoutcompleted', 'transaction', 'sale', 'conversion', 'booking',
                'purchases', 'productbuy', 'paid'
            ) then 'purchase'
            when {{ name }} in (
                'dislike', 'disliked', 'thumbsdown', 'downvote', 'notinterested', 'hide', 'dismiss', 'block', 'report'
            ) then 'negative'
            when {{ name }} in (
                'refund', 'refunded', 'orderrefunded', 'refundedorder', 'return', 'returned', 'productreturned',
                'cancel', 'cancelled', 'canceled', 'ordercancelled', 'ordercanceled', 'cancelledorder', 'chargeback'
            ) then 'refund'
            when {{ name }} in (
                'removefromcart', 'removedfromcart', 'cartremove', 'removefrombasket', 'removefrombag',
                'productremoved', 'productremovedfromcart', 'removefromwishlist', 'productremovedfromwishlist',
                'unbookmark', 'unsave', 'unfav', 'unfavorite', 'unfavourite', 'unlike', 'unfollow', 'remove'
            ) then 'removal'
            when {{ name }} in (
                'impression', 'impressions', 'productimpression', 'viewitemlist', 'productlistviewed',
                'viewsearchresults', 'viewpromotion', 'promotionviewed', 'shown', 'exposure', 'skip', 'search',
                'productssearched', 'productlistfiltered', 'categorypageview', 'homepageview'
            ) then 'impression'
        end
{%- endmacro %}

{# A type's role: by `roles`, else by the sign of its weight where that contradicts its name, else by its name. #}
{% macro role_of(event, settings, usual=none) -%}
    {% set usual = usual or usual_role(bare_name(event)) -%}
    {% if settings.roles or settings.event_weights -%}
        case
{% for type, role in settings.roles | items %}
            when {{ is_type(event, [type]) }} then {{ role }}
{% endfor %}
{% if settings.event_weights %}
            when {{ type_weight(event, settings.event_weights) }} < 0 then 'negative'
            when {{ is_type(event, settings.event_weights | list) }} and {{ type_weight(event, settings.event_weights) }} > 0
                and ({{ is_negative(usual) }} or {{ usual }} = 'impression') then 'browsing'
{% endif %}
            else {{ usual }}
        end
    {%- else -%}
        {{ usual }}
    {%- endif %}
{%- endmacro %}

{% macro is_negative(role) -%}
    {{ role }} in ('negative', 'refund', 'removal')
{%- endmacro %}

{# Whether the settings leave an event in. Choosing what to learn from does not undo a refund. #}
{% macro is_used(event, settings, role=none) -%}
    {{ type_weight(event, settings.event_weights) }} <> 0
{%- if settings.event_types %}
 and ({{ is_type(event, settings.event_types) }}{% if role %} or {{ is_negative(role) }}{% endif %})
{%- endif %}
{%- endmacro %}
