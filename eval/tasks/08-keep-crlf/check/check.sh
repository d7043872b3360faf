printf '%s\r\n' '; Read at start-up.' '[server]' host=localhost port=8080 '' \
  '[database]' host=localhost port=6543 timeout=20 name=orders '' '[log]' level=info | cmp - settings.ini
