import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * All of a cluster but its region servers and gateway: ZooKeeper, HDFS and the master. It also does
 * an administrator's work, for which the gateway has no calls. Each connection to the port in its
 * argument sends one line, "ACTION TABLE SEED", and gets one back, "ok ..." or the reason why not.
 */
public class ClusterServices {
  public static void main(String[] arguments) {
    try {
      serve(Integer.parseInt(arguments[0]));
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1); // the services' threads would keep it running
    }
  }

  private static void serve(int adminPort) throws Exception {
    Configuration conf = HBaseConfiguration.create();
    InetAddress loopback = InetAddress.getLoopbackAddress();

    File data = new File(conf.get("hbase.zookeeper.property.dataDir"));
    int port = conf.getInt("hbase.zookeeper.property.clientPort", 0);
    ServerCnxnFactory.createFactory(new InetSocketAddress(loopback, port), 100)
        .startup(new ZooKeeperServer(data, data, 6000));

    DefaultMetricsSystem.setMiniClusterMode(true); // lets the services share a process
    NameNode.format(conf);
    NameNode.createNameNode(new String[0], conf);
    DataNode.createDataNode(new String[0], conf);
    new HMaster(conf).start();

    ServerSocket listener = new ServerSocket(adminPort, 10, loopback);
    Connection cluster = null;
    while (true) {
      try (Socket caller = listener.accept()) {
        String line = new BufferedReader(new InputStreamReader(caller.getInputStream())).readLine();
        if (line == null) {
          continue;
        }
        String[] words = line.split(" ");
        String answer;
        try {
          cluster = cluster == null ? ConnectionFactory.createConnection(conf) : cluster;
          answer = "ok " + act(cluster, words[0], TableName.valueOf(words[1]),
              new Random(Long.parseLong(words[2])));
        } catch (Exception failure) {
          answer = failure.toString();
        }
        caller.getOutputStream().write((answer + "\n").getBytes());
      }
    }
  }

  /** Acts on the region of a row that is drawn at random. */
  private static Object act(Connection cluster, String action, TableName table, Random random)
      throws Exception {
    Admin admin = cluster.getAdmin();
    List<byte[]> rows = new ArrayList<>();
    try (ResultScanner all =
        cluster.getTable(table).getScanner(new Scan().setFilter(new KeyOnlyFilter()))) {
      for (Result row : all) {
        rows.add(row.getRow());
      }
    }
    byte[] row = rows.get(random.nextInt(rows.size()));
    HRegionLocation place = cluster.getRegionLocator(table).getRegionLocation(row, true);
    RegionInfo region = place.getRegion();

    switch (action) {
      case "locate":
        return place.getPort();
      case "move":
        List<ServerName> others = new ArrayList<>(admin.getRegionServers());
        others.remove(place.getServerName());
        ServerName target = others.get(random.nextInt(others.size()));
        admin.move(region.getEncodedNameAsBytes(), target);
        if (!admin.getRegions(target).contains(region)) {
          throw new IllegalStateException("the region has not moved");
        }
        return target.getPort();
      case "split":
        try {
          admin.splitRegionAsync(region.getRegionName(), row).get(60, TimeUnit.SECONDS);
        } catch (Exception refusal) {
          // Half of an earlier split shares its parent's files until it has been compacted.
          admin.majorCompactRegion(region.getRegionName());
          Thread.sleep(1000);
          throw refusal;
        }
        return admin.getRegions(table).size();
      case "compact":
        admin.flushRegion(region.getRegionName());
        admin.majorCompactRegion(region.getRegionName());
        return region.getEncodedName();
      default:
        throw new IllegalArgumentException(action);
    }
  }
}
