package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environment returns env with what every script gets, and with grants as [Sandbox.Env] has them.
func environment(env, grants []string) []string {
	env = append(env, "LANG=C.UTF-8", "PYTHONUNBUFFERED=1") // Python holds back what it prints to a pipe
	for _, grant := range grants {
		if strings.Contains(grant, "=") {
			env = append(env, grant)
		} else if value, ok := os.LookupEnv(grant); ok {
			env = append(env, grant+"="+value)
		}
	}
	return env
}

// cacheVariables keep the runtimes' caches in dir. They would go to HOME, which is the work folder.
func cacheVariables(dir string) []string {
	var env []string
	for _, name := range []string{"UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR", "DENO_DIR", "BUN_INSTALL_CACHE_DIR", "BUN_RUNTIME_TRANSPILER_CACHE_PATH"} {
		env = append(env, name+"="+filepath.Join(dir, strings.ToLower(name)))
	}
	return env
}

// variable returns the value that env gives name.
func variable(env []string, name string) (value string) {
	for _, entry := range env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

// prepend returns env with dirs at the start of the list that name holds.
func prepend(env []string, name string, dirs ...string) []string {
	dirs = slices.Concat(dirs, filepath.SplitList(variable(env, name)))
	return append(env, name+"="+strings.Join(dirs, string(os.PathListSeparator)))
}
