import com.google.protobuf.Timestamp;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.StreamObserver;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import scoii.v1.*;
import scoii.v1.ScoiiServiceGrpc.ScoiiServiceStub;

/**
 * Streams fixes to scoiid, sending again what a lost connection left unacknowledged, then queries.
 *
 * <pre>
 * mvn -q compile dependency:copy-dependencies
 * java -cp 'target/classes:target/dependency/*' Client 127.0.0.1:7411 example
 * </pre>
 */
public class Client {
  static final long NINE_O_CLOCK = Instant.parse("2025-03-01T09:00:00Z").getEpochSecond();
  static final int IN_FLIGHT = 8;
  static final Set<Status.Code> PASSING =
      Set.of(Status.Code.UNAVAILABLE, Status.Code.RESOURCE_EXHAUSTED);

  /** Ten trolleys report every second, from the shop and after ten minutes from outside it. */
  static IngestRequest makeBatch(String site, int minute) {
    var batch = IngestRequest.newBuilder().setSite(site).setBatchId(minute);
    for (int second = minute * 60; second < minute * 60 + 60; second++) {
      for (int trolley = 0; trolley < 10; trolley++) {
        batch.addFixesBuilder()
            .setObject("trolley-" + trolley)
            .setTime(Timestamp.newBuilder().setSeconds(NINE_O_CLOCK + second))
            .setFloor("1")
            .setX(trolley)
            .setY(minute < 10 ? 5 : 15);
      }
    }
    return batch.build();
  }

  /**
   * The replies of a stream, as they come. The blocking stub is no substitute: its write can wait
   * for ever if the connection is lost while replies are unread.
   */
  static class Replies<T> implements StreamObserver<T> {
    private final BlockingQueue<Callable<T>> queue = new LinkedBlockingQueue<>();

    @Override
    public void onNext(T reply) {
      queue.add(() -> reply);
    }

    @Override
    public void onError(Throwable error) {
      queue.add(() -> {
        throw Status.fromThrowable(error).asException();
      });
    }

    @Override
    public void onCompleted() {
      onError(Status.UNAVAILABLE.withDescription("the stream has ended").asException());
    }

    T take() throws Exception {
      return queue.take().call();
    }
  }

  /** Acknowledgements come in order, and a fix that is sent twice counts once. */
  static void send(ScoiiServiceStub stub, List<IngestRequest> batches) throws Exception {
    for (int done = 0, failures = 0; done < batches.size(); ) {
      var replies = new Replies<IngestResponse>();
      StreamObserver<IngestRequest> call = stub.ingest(replies);
      try {
        for (int sent = done; done < batches.size(); done++, failures = 0) {
          while (sent < Math.min(done + IN_FLIGHT, batches.size())) {
            call.onNext(batches.get(sent++));
          }
          Receipt receipt = replies.take().getReceipt();
          if (receipt.getRejectedIndexCount() > 0) {
            throw new IllegalStateException("batch " + done + " has rejected fixes: " + receipt);
          }
        }
        call.onCompleted();
      } catch (StatusException error) {
        if (!PASSING.contains(error.getStatus().getCode()) || ++failures > 8) {
          throw error;
        }
        System.err.println("trying again: " + error.getMessage());
        Thread.sleep(100L << failures);
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    String site = arguments[1];
    ManagedChannel channel =
        Grpc.newChannelBuilder(arguments[0], InsecureChannelCredentials.create()).build();
    try {
      var stub = ScoiiServiceGrpc.newStub(channel);

      var plan = UploadPlanRequest.newBuilder().setSite(site);
      plan.addCellsBuilder().setId("shop").addFloors("1").addPolygonsBuilder().addRingsBuilder()
          .addAllXy(List.of(0.0, 0.0, 10.0, 0.0, 10.0, 10.0, 0.0, 10.0));
      var uploaded = new Replies<UploadPlanResponse>();
      var upload = stub.uploadPlan(uploaded);
      upload.onNext(plan.build());
      upload.onCompleted();
      uploaded.take();

      send(stub, IntStream.range(0, 20).mapToObj(minute -> makeBatch(site, minute)).toList());

      var queries = ScoiiServiceGrpc.newBlockingStub(channel);
      var request = RangeQueryRequest.newBuilder().setSite(site);
      do {
        RangeQueryResponse page = queries.rangeQuery(request.build());
        for (RangeRow row : page.getRowsList()) {
          System.out.printf("%s: %d fixes, %d visitors, %.0f s%n",
              row.getCell(), row.getFixes(), row.getVisitors(), row.getDwellS());
        }
        request.setPageToken(page.getNextPageToken());
      } while (!request.getPageToken().isEmpty());
    } finally {
      channel.shutdownNow();
    }
  }
}
