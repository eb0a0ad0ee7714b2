-- The default model's name, as a row, so that views need not change when it does. One row.
select cast({{ model }} as {{ text }}) as model
