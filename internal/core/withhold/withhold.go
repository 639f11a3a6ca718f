// Package withhold is the one rule for which files never leave a skill.
//
// Every way out asks it: reads and listings, link targets, diffs, archives, the
// servers and the sandbox. It goes by names alone, so a refusal is the same
// whether or not the file exists, and nothing is read in order to refuse it.
package withhold

import (
	"path"
	"slices"
	"strings"
)

// InSkill reports whether rel, a slash-separated path within a skill or plugin,
// is withheld. That is a [Credential], or any hidden entry at the top, where
// tools keep their settings. Deeper down, templates need hidden files such as
// .gitignore and .github. Finder's .DS_Store is withheld at any depth: it has the
// names of the files beside it, and changes without anyone's review.
func InSkill(rel string) bool {
	top, _, _ := strings.Cut(rel, "/")
	hidden := strings.HasPrefix(top, ".") && top != "."
	isForm := isSample(strings.ToLower(path.Ext(top)))
	if hidden && !isForm {
		return true
	}
	return strings.EqualFold(path.Base(rel), ".DS_Store") || Credential(rel)
}

// Credential reports whether any element of a slash-separated path is a file or
// folder in which people and programs usually keep secrets.
func Credential(p string) bool {
	parent := ""
	for name := range strings.SplitSeq(p, "/") {
		name = original(name)
		if holdsSecrets(name) || isVariantOfAny(name, secretWithin[parent]) {
			return true
		}
		parent = name
	}
	return false
}

// secretNames are the files and folders that hold secrets wherever they are.
// They are grouped by ending, so that most names are compared with none of them.
var secretNames = byEnding(
	// Version control, whose settings and history have passwords.
	".git", ".hg", ".svn", ".git-credentials", ".gitcookies",
	// Variables and shells.
	".envrc", ".flaskenv", ".dev.vars", ".secret", ".secrets", ".token",
	".bash_history", ".zsh_history", ".python_history", ".psql_history", ".mysql_history", ".node_repl_history",
	// Logins and keys.
	".ssh", ".gnupg", ".password-store", ".netrc", "_netrc", ".authinfo", ".htpasswd", ".pgpass", ".my.cnf", ".mylogin.cnf",
	".credentials", ".vault-token", ".vault_pass", ".vault_pass.txt", ".msmtprc", "master.key",
	// Package registries.
	".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", ".dockercfg", ".dockerconfigjson",
	// Clouds.
	".aws", ".azure", ".gcloud", ".gsutil", ".oci", ".kube", "kubeconfig", ".s3cfg", ".boto", "rclone.conf", ".databrickscfg",
	".terraformrc", ".terraform.d", ".sentryclirc", "kaggle.json",
	// What OAuth clients and agents save.
	"credentials.json", ".credentials.json", "credentials.toml", "credentials.yaml", "credentials.yml", "credentials.ini",
	"application_default_credentials.json", "token.json", "token.pickle", "cookies.txt", ".claude.json",
	"secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml",
)

// secretWithin are the entries that hold secrets only in a folder of a certain name.
var secretWithin = map[string][]string{
	".docker":      {"config.json"},
	".config":      {"gcloud", "gh", "glab-cli", "hub", "op", "doctl", "rclone", "sops"},
	".cargo":       {"credentials"},
	".gem":         {"credentials"},
	".bundle":      {"config"},
	".m2":          {"settings.xml", "settings-security.xml"},
	".gradle":      {"gradle.properties"},
	".composer":    {"auth.json"},
	".codex":       {"auth.json"},
	".gemini":      {"oauth_creds.json"},
	".claude":      {"settings.local.json"},
	".huggingface": {"token"},
	"huggingface":  {"token"},
}

// secretEndings are those of variables, private keys, key stores and Terraform's state.
var secretEndings = setOf(".env", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".keytab", ".kubeconfig", ".tfstate")

var (
	sshKeys       = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	googleKeys    = []string{"client_secret", "service-account", "service_account", "serviceaccount"}
	variableFiles = []string{".env.", ".env-", ".env_", ".envrc.", ".dev.vars."}
)

// holdsSecrets judges one name, in lower case.
func holdsSecrets(name string) bool {
	ending := path.Ext(name)
	switch {
	case isVariantOfAny(name, secretNames[ending]):
		return true
	case secretEndings[ending], hasAnyPrefix(name, variableFiles):
		return !isSample(name)
	case ending == ".pem":
		return !isCertificate(name) && !isSample(name)
	case ending == ".json":
		return hasAnyPrefix(name, googleKeys) && !isSample(name)
	}
	isDocument := ending == ".pub" || ending == ".md"
	return hasAnyPrefix(name, sshKeys) && !isDocument
}

// isSample reports whether name is that of a form to fill in, such as .env.example or sample.env.
func isSample(name string) bool {
	return hasAnyWord(name, "example", "sample", "template", "dist", "tmpl", "tpl")
}

// isCertificate reports whether the name of a .pem file says that it is public.
func isCertificate(name string) bool {
	if hasAnyWord(name, "pub", "public", "pubkey") {
		return true
	}
	isPrivate := strings.Contains(name, "key") || strings.Contains(name, "priv")
	return !isPrivate && hasAnyWord(name, "ca", "cacert", "cert", "certs", "certificate", "chain", "fullchain", "bundle", "roots")
}

func hasAnyPrefix(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func hasAnyWord(name string, words ...string) bool {
	isSeparator := func(r rune) bool { return r == '.' || r == '-' || r == '_' }
	for word := range strings.FieldsFuncSeq(name, isSeparator) {
		if slices.Contains(words, word) {
			return true
		}
	}
	return false
}

func setOf(names ...string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func byEnding(names ...string) map[string][]string {
	groups := map[string][]string{}
	for _, name := range names {
		ending := path.Ext(name)
		groups[ending] = append(groups[ending], name)
	}
	return groups
}
