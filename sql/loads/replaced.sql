-- Forget the loads that --replace takes the place of. No file stands for what was posted to a server.
delete from {{ loads }} where kind = {{ kind }} and source <> {{ posted }}
