// Package interop tests the built binary with other people's programs: the
// official Python and TypeScript SDKs, agent frameworks and outside suites.
//
// Run `bash interop/install` to get them. Without them a test skips, or fails
// if CI=true.
package interop
