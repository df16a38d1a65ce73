package io.urutau.lake.storage;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.apache.iceberg.relocated.com.google.common.collect.Streams;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * A FileIO that chooses local disk, S3, Azure or GCS by each location's scheme. Catalogs load it by
 * its class name.
 */
public final class SchemeFileIO implements SupportsBulkOperations, SupportsStorageCredentials {
  private static final long serialVersionUID = 1L;

  private static final Pattern LOCAL = Pattern.compile("(file:)?/");

  private static final ThreadLocal<List<String>> OUTPUTS = new ThreadLocal<>();

  private Map<String, String> properties = Map.of();
  private List<StorageCredential> credentials = List.of();
  private transient @Nullable Map<ObjectStore, SupportsPrefixOperations> stores;

  /** Returns whether this class can read and write under the location. */
  public static boolean serves(String location) {
    return isLocal(location) || ObjectStore.of(location).isPresent();
  }

  /**
   * Runs {@code work}, and adds each file that this thread creates meanwhile to {@code outputs}.
   */
  public static void recordOutputs(List<String> outputs, Runnable work) {
    OUTPUTS.set(outputs);
    try {
      work.run();
    } finally {
      OUTPUTS.remove();
    }
  }

  @Override
  public void initialize(Map<String, String> given) {
    properties = new HashMap<>(given);
  }

  @Override
  public Map<String, String> properties() {
    return properties;
  }

  @Override
  public void setCredentials(List<StorageCredential> vended) {
    credentials = List.copyOf(vended);
  }

  @Override
  public List<StorageCredential> credentials() {
    return credentials;
  }

  @Override
  public InputFile newInputFile(String location) {
    return isLocal(location)
        ? new DurableLocalFile(location)
        : store(location).newInputFile(location);
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return isLocal(location)
        ? new DurableLocalFile(location)
        : store(location).newInputFile(location, length);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    List<String> outputs = OUTPUTS.get();
    if (outputs != null) {
      outputs.add(location);
    }
    return isLocal(location)
        ? new DurableLocalFile(location)
        : store(location).newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    if (!isLocal(location)) {
      store(location).deleteFile(location);
      return;
    }
    try {
      Files.deleteIfExists(new DurableLocalFile(location).path());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Deletes on the caller's thread. Iceberg would use a shared pool, which outlives the job. */
  @Override
  public void deleteFiles(Iterable<String> locations) {
    locations.forEach(this::deleteFile);
  }

  /**
   * Passes each file under a folder to {@code files}. The folder's location must end with a slash,
   * and each file's location begins with it.
   */
  public void list(String folder, Consumer<FileInfo> files) {
    if (isLocal(folder)) {
      new DurableLocalFile(folder).list(files);
    } else {
      store(folder).listPrefix(folder).forEach(files);
    }
  }

  /** Fails if the location is in a bucket that is missing, or that may not be listed. */
  public void probe(String location) {
    if (!isLocal(location)) {
      String prefix = LocationUtil.stripTrailingSlash(location) + "/";
      // The listing is lazy, and asking for one object is enough to send the request.
      Streams.stream(store(location).listPrefix(prefix)).limit(1).forEach(object -> {});
    }
  }

  @Override
  public synchronized void close() {
    if (stores != null) {
      stores.values().forEach(FileIO::close);
      stores = null;
    }
  }

  private static boolean isLocal(String location) {
    return LOCAL.matcher(location).lookingAt();
  }

  private synchronized SupportsPrefixOperations store(String location) {
    ObjectStore store =
        ObjectStore.of(location)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        location
                            + " is neither an absolute folder nor in S3, Azure or GCS, and io-impl names no other FileIO"));
    if (stores == null) {
      stores = new EnumMap<>(ObjectStore.class);
    }
    return stores.computeIfAbsent(store, unused -> store.open(properties, credentials));
  }
}
