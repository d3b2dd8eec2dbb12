// Package group ends a program together with all that it has started.
package group
