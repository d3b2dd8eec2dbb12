// Command sample links one module.
package main

import "github.com/google/uuid"

func main() { println(uuid.Nil.String()) }
