insert into {{ table }}
{{ rows }}
