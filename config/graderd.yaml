# Settings of graderd. Every key but `database` is optional; the values in comments are the defaults.

# A libpq connection string, for a login that is a member of gradespool_worker and of nothing else.
database: postgresql:///gradespool
# Behind PgBouncer, which loses notifications: one that goes straight to PostgreSQL.
# notifications: postgresql://worker@db.example.edu/gradespool?sslmode=verify-full

user: gradespool-worker        # the workers' account; nobody if it is left out
# name: node1                  # the host's name
# labels: []                   # that assignments can require; the processor's, such as x86_64, is always one
# devices: []                  # such as /dev/ttyACM0; the node then takes one run at a time, of its labels only
# workers: 4                   # cores for runs; all of them
# memory: 12GiB                # for runs; three quarters of the machine's
# jobe_workers: 4              # Moodle's runs at a time, beside those; one for each core, and 0 takes none
# state: /var/lib/gradespool   # the node's copies of images, and up to 2 GiB of cache
# speedups: true               # false shares no work between builds or tests
# min_free_disk: 256MiB        # with less, there or in /var/tmp, the node takes no runs
# image_memory: 4GiB           # that building one image may use
# image_disk: 40GiB            # likewise, in the state folder
# networked_courses: []        # courses whose runs may reach the network; give every node the same list
# ca_file: /etc/ssl/ca.pem     # to trust for webhooks and LTI platforms; the system's certificates
# lease: 15s                   # a worker that is silent for this long loses its claim
# runtime: crun                # crun or runc; the first of them that is installed
