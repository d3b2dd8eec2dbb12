git commit -qam Answer
