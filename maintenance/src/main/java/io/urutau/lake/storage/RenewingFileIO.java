package io.urutau.lake.storage;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileIOTracker;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.jspecify.annotations.Nullable;

/**
 * A FileIO that outlives the access that a catalog grants. It gets a new grant when half of the
 * last one's time has passed, so a file that is opened has at least the other half. Thread-safe.
 */
@SuppressWarnings("serial")
public final class RenewingFileIO implements SupportsBulkOperations {
  /** For a grant that does not say when it ends. No catalog is known to give less. */
  private static final Duration LEAST_LIFETIME = Duration.ofMinutes(15);

  private static final Duration USUAL_LIFETIME = Duration.ofHours(1);
  private static final Duration LEAST_WAIT = Duration.ofSeconds(1);
  private static final Duration WAIT_AFTER_FAILURE = Duration.ofSeconds(30);

  private final Supplier<StorageGrant> renew;
  private final FileIOTracker tracker;
  private final InstantSource clock;

  /** Streams may still be open with earlier grants, so each stays here until it has ended. */
  private final Deque<Lease> leases = new ArrayDeque<>();

  private StorageGrant grant;
  private Instant ends = Instant.MIN;
  private Instant renewAt = Instant.MIN;
  private @Nullable FileIO storage;

  /** The tracker closes a FileIO when nothing refers to the operations that hold it. */
  private record Lease(TableOperations holder, Instant ends) {}

  public RenewingFileIO(
      StorageGrant grant,
      Supplier<StorageGrant> renew,
      FileIOTracker tracker,
      InstantSource clock) {
    this.renew = renew;
    this.tracker = tracker;
    this.clock = clock;
    this.grant = grant;
    schedule();
  }

  /**
   * Returns the FileIO that does the work of this one now, or the same one if it is not renewed.
   */
  public static FileIO unwrap(FileIO io) {
    return io instanceof RenewingFileIO renewing ? renewing.current() : io;
  }

  @Override
  public InputFile newInputFile(String location) {
    return current().newInputFile(location);
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return current().newInputFile(location, length);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return current().newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    current().deleteFile(location);
  }

  @Override
  public void deleteFiles(Iterable<String> locations) {
    locations.forEach(this::deleteFile);
  }

  @Override
  public Map<String, String> properties() {
    return Map.of();
  }

  private synchronized FileIO current() {
    Instant now = clock.instant();
    if (!now.isBefore(renewAt)) {
      try {
        grant = renew.get();
        storage = null;
        schedule();
      } catch (RuntimeException e) {
        // Files can be written through an outage of the catalog, for as long as the grant lasts.
        if (!now.isBefore(ends)) {
          throw e;
        }
        renewAt = Collections.min(List.of(now.plus(WAIT_AFTER_FAILURE), ends));
      }
    }
    if (storage == null) {
      storage = grant.open();
      leases.removeIf(lease -> lease.ends().isBefore(now));
      leases.add(new Lease(new StaticTableOperations("", storage), ends));
      tracker.track(leases.getLast().holder());
    }
    return storage;
  }

  private void schedule() {
    Instant now = clock.instant();
    Instant expires = grant.expires();
    ends = expires == null ? now.plus(USUAL_LIFETIME) : expires;
    Duration lifetime = expires == null ? LEAST_LIFETIME : Duration.between(now, expires);
    renewAt = now.plus(Collections.max(List.of(lifetime.dividedBy(2), LEAST_WAIT)));
  }
}
