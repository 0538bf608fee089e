import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/**
 * The local file system, but it counts the bytes that HBase forces to disk in its write-ahead logs.
 * The count is in the file that the setting scoii.synced names.
 */
public class SyncRecorder extends LocalFileSystem {
  private static long total;

  private static synchronized void add(long bytes, String file) throws IOException {
    total += bytes;
    Files.writeString(Paths.get(file + ".new"), Long.toString(total));
    Files.move(Paths.get(file + ".new"), Paths.get(file), StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public FSDataOutputStream createNonRecursive(Path path, FsPermission permission,
      boolean overwrite, int buffer, short copies, long block, Progressable progress)
      throws IOException {
    FSDataOutputStream out =
        super.createNonRecursive(path, permission, overwrite, buffer, copies, block, progress);
    if (!path.toString().contains("/root/WALs/")) {
      return out;
    }
    return new FSDataOutputStream(out, null) {
      private long synced;

      @Override
      public void hsync() throws IOException {
        super.hsync();
        add(getPos() - synced, getConf().get("scoii.synced"));
        synced = getPos();
      }
    };
  }
}
