package main

import "github.com/patchtrace/patchtrace/internal/locate"

// productFlags say how the repository of an advisory that names none is found.
type productFlags struct {
	Products    string `group:"Repositories" type:"path" placeholder:"FILE" help:"Your own products and their repositories, in YAML. They override the catalog."`
	Catalog     string `group:"Repositories" type:"path" placeholder:"FILE" help:"A catalog that learn wrote, in place of the built-in one."`
	PackagesURL string `group:"Repositories" name:"packages-url" placeholder:"URL|off" default:"${packages_url}" help:"The deps.dev API, asked about packages that the catalog lacks. Default: ${default}."`
}

// options returns a usageError if the flags cannot work.
func (f productFlags) options() (locate.Options, error) {
	o := locate.Options{Catalog: f.Catalog, Products: f.Products, PackagesURL: f.PackagesURL}
	if _, err := locate.New(o, nil); err != nil {
		return o, usageError{err}
	}
	return o, nil
}
