#!/bin/sh
echo "Hello from the script"
