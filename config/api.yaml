# Settings of gradespool.fcgi. Every key but `database` is optional; the values in comments are the defaults.

# A libpq connection string, for a login that is a member of gradespool_api and of nothing else.
database: postgresql:///gradespool
# Behind PgBouncer, which loses notifications: one that goes straight to PostgreSQL.
# notifications: postgresql://api@db.example.edu/gradespool?sslmode=verify-full

# A Unix socket to listen on. Without it, the program serves the socket that is its standard input, as under systemd.
# socket: /run/gradespool-api/fcgi.sock

# Where browsers reach the service, for links to its pages. By default, where the client that asks reached it.
# public_url: https://grader.example.edu
# The certificates to trust, for an LTI platform that the system's do not cover.
# ca_file: /etc/ssl/campus-ca.pem

# max_upload: 50MiB   # up to 256MiB; keep client_max_body_size in nginx a little above it
# max_queue: 5000     # waiting submissions; past it, /submit answers 503 unless the work has a deadline
# threads: 32         # requests at a time, beside those that wait
# max_waiting: 500    # requests that wait for a result; past it, they are answered at once
# connections: 8      # to PostgreSQL, beside one that listens for results

# A student's allowance, in each course. nginx.conf has the same, so raise both.
# submits_at_once: 20
# submits_per_minute: 12
