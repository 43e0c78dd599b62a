# Settings of gradespool.fcgi. Every key but `database` is optional; the values shown are the defaults.

# A libpq connection string, for a login that is a member of gradespool_api and of nothing else.
database: postgresql://api@/gradespool

# The Unix socket to listen on. Without it, the program serves the socket that is its standard input.
socket: /run/gradespool-api/fcgi.sock

max_upload: 50MiB   # up to 256MiB; keep client_max_body_size in nginx a little above it
max_queue: 5000     # waiting submissions; past it, /submit answers 503
threads: 64         # requests at a time; at most half of them wait for a result
connections: 8      # to PostgreSQL, beside one that listens for results
