{# A list's length as an expression, where it is a function's parameter. #}
least(greatest({{ n }}, {{ low }}), {{ high }})
