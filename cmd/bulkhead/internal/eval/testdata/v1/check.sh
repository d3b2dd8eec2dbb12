cmp answer.txt want.txt
