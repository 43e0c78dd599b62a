# Settings of graderd. Every key but `database` is optional; the values shown are the defaults.

# A libpq connection string, for a login that is a member of gradespool_worker and of nothing else.
database: postgresql://worker@/gradespool

user: nobody        # the workers' account; give them one of their own in production
lease: 15s          # a worker that is silent for this long loses its claim
state: /var/lib/gradespool   # the node's copies of images
networked_courses: []        # courses whose runs may reach the network; give every node the same list
# workers: 4        # runs at a time; one for each core
# jobe_workers: 4   # Moodle's runs at a time, beside those; one for each core
# runtime: crun     # crun or runc; the first of them that is installed
