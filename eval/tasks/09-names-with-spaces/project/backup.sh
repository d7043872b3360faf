#!/bin/sh
# Usage: backup.sh SOURCE DESTINATION
# Copies each NAME.txt in the folder SOURCE to DESTINATION/NAME.txt.bak, creating DESTINATION if need be.
# Prints "Copied N files", where N may be 0.
set -e

mkdir -p $2
count=0
for file in $(ls $1 | grep '\.txt$'); do
  cp $1/$file $2/$file.bak
  count=$((count + 1))
done
echo "Copied $count files"
