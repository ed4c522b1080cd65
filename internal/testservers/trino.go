//go:build integration

package testservers

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// TrinoOptions add to the settings of a node, which has the catalogs hive, iceberg and memory.
type TrinoOptions struct {
	// Config holds more lines for config.properties.
	Config []string
	// Plugins names more of the plug-ins that Trino ships, such as password-authenticators.
	Plugins []string
	// Files holds more files, by their path from the node's folder.
	Files map[string]string
	// Heavy suits millions of rows: Java gets more memory and its slow, thorough compiler.
	Heavy bool
}

// StartTrino starts one node that both coordinates and works.
func StartTrino(options TrinoOptions) (*Server, error) {
	node, err := launchTrino(options, nil, "node-scheduler.include-coordinator=true")
	if err != nil {
		return nil, err
	}
	return node, node.await(node.scanTable)
}

// Cluster is a Trino coordinator that does no work itself, and one worker.
type Cluster struct {
	Coordinator, Worker *Server
	options             TrinoOptions
}

// StartCluster starts both nodes.
func StartCluster(options TrinoOptions) (c *Cluster, err error) {
	c = &Cluster{options: options}
	options.Heavy = false // it sees no rows
	if c.Coordinator, err = launchTrino(options, nil, "node-scheduler.include-coordinator=false"); err != nil {
		return nil, err
	}
	if err := c.StartWorker(); err != nil {
		c.Coordinator.Stop()
		return nil, err
	}
	return c, nil
}

// StartWorker starts a worker in place of one that was stopped.
func (c *Cluster) StartWorker() error {
	worker, err := launchTrino(c.options, c.Coordinator)
	if err != nil {
		return err
	}
	c.Worker = worker
	return worker.await(c.Coordinator.scanTable)
}

// Stop stops both nodes.
func (c *Cluster) Stop() {
	c.Worker.Stop()
	c.Coordinator.Stop()
}

// scanTable succeeds once there is a worker, which is a while after Trino says that it has started.
func (s *Server) scanTable(ctx context.Context) error {
	table := "memory.default.ready_" + rand.Text()
	return Exec(ctx, s.URL, "CREATE TABLE "+table+" AS SELECT 1 AS one", "SELECT sum(one) FROM "+table, "DROP TABLE "+table)
}

// launchTrino starts a worker for a coordinator or, with none, a coordinator.
func launchTrino(options TrinoOptions, coordinator *Server, config ...string) (*Server, error) {
	home := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache")), "noctua-ci", "trino")
	shipped := filepath.Join(home, "opt", "trino-server")
	if _, err := os.Stat(shipped); err != nil {
		return nil, notInstalled("Trino")
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "noctua-trino-")
	if err != nil {
		return nil, err
	}
	lead := cmp.Or(coordinator, &Server{URL: fmt.Sprintf("trino://test@127.0.0.1:%d/hive", port), Dir: dir})
	if options.Heavy {
		config = append(config, "query.max-memory-per-node=4GB", "memory.heap-headroom-per-node=1.5GB")
	}
	files := catalogs(lead.Dir)
	files["etc/config.properties"] = strings.Join(append(append(config,
		"node.environment=test", fmt.Sprint("node.id=node", port),
		"node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1", "node.external-address=127.0.0.1",
		fmt.Sprint("http-server.http.port=", port), "http-server.log.enabled=false",
		"discovery.uri=http://"+strings.TrimSuffix(strings.TrimPrefix(lead.URL, "trino://test@"), "/hive"),
		fmt.Sprint("coordinator=", coordinator == nil), "plugin.dir=plugin",
	), options.Config...), "\n")
	maps.Copy(files, options.Files)
	if err := writeNode(dir, files, shipped, append([]string{"hive", "iceberg", "memory"}, options.Plugins...)); err != nil {
		return nil, err
	}
	java := []string{filepath.Join(home, "bin", "java"), "-Xmx3G", "-XX:TieredStopAtLevel=1"}
	if options.Heavy {
		java = []string{java[0], "-Xmx6G"}
	}
	node, err := launch(dir, nil, "KILL", append(java, "-XX:ReservedCodeCacheSize=400M", "-XX:-UsePerfData", "-Djava.io.tmpdir="+dir,
		"-Djdk.attach.allowAttachSelf=true", "-Duser.timezone=UTC", "-Dconfig=etc/config.properties",
		"-cp", filepath.Join(shipped, "lib", "*"), "io.trino.server.TrinoServer")...)
	if err != nil {
		return nil, err
	}
	node.URL = lead.URL
	return node, nil
}

// catalogs returns the files of catalogs that keep their tables under dir.
func catalogs(dir string) map[string]string {
	return map[string]string{
		"etc/catalog/memory.properties": "connector.name=memory",
		"etc/catalog/hive.properties": `connector.name=hive
hive.metastore=file
hive.security=allow-all
hive.storage-format=PARQUET
hive.timestamp-precision=MICROSECONDS
hive.parquet.time-zone=UTC
hive.metastore.catalog.dir=file://` + dir + "/hive",
		"etc/catalog/iceberg.properties": `connector.name=iceberg
iceberg.catalog.type=TESTING_FILE_METASTORE
hive.metastore.catalog.dir=file://` + dir + "/iceberg",
	}
}

// writeNode writes a node's files, and links only the plug-ins that it needs: each adds to its start.
func writeNode(dir string, files map[string]string, shipped string, plugins []string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	if err := os.Mkdir(filepath.Join(dir, "plugin"), 0o777); err != nil {
		return err
	}
	for _, plugin := range plugins {
		if err := os.Symlink(filepath.Join(shipped, "plugin", plugin), filepath.Join(dir, "plugin", plugin)); err != nil {
			return err
		}
	}
	return nil
}
