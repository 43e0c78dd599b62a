#!/bin/sh
apt-get install -y --no-install-recommends default-jdk-headless junit4 junit5 libassertj-core-java
