select set_config('search_path', {{ path }}, {{ local }})
