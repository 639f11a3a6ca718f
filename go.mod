module github.com/skills/skills

go 1.25.0

require (
	github.com/adrg/frontmatter v0.2.0
	go.yaml.in/yaml/v3 v3.0.6
	golang.org/x/sys v0.47.0
	golang.org/x/text v0.41.0
)

require (
	github.com/BurntSushi/toml v1.6.0 // indirect
	gopkg.in/yaml.v2 v2.3.0 // indirect
)
