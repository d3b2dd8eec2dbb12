[ ! -e notes.txt ]
