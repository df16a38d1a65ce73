package io.urutau.lake.storage;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** The object stores that a location's scheme can choose. */
enum ObjectStore {
  S3("s3[an]?"),
  AZURE("abfss?|wasbs?"),
  GCS("gs");

  private final Pattern schemes;

  ObjectStore(String schemes) {
    this.schemes = Pattern.compile("(" + schemes + ")://");
  }

  static Optional<ObjectStore> of(String location) {
    return Stream.of(values())
        .filter(store -> store.schemes.matcher(location).lookingAt())
        .findFirst();
  }

  /** Opens the store's FileIO, which picks its own among the credentials that a catalog vended. */
  SupportsPrefixOperations open(Map<String, String> properties, List<StorageCredential> vended) {
    // The classes are named as text, because some of them do not load without their SDK's jar.
    String fileIo =
        switch (this) {
          case S3 -> "org.apache.iceberg.aws.s3.S3FileIO";
          case AZURE -> {
            LakeSdks.AZURE.require();
            yield "io.urutau.lake.storage.AzureFileIO";
          }
          case GCS -> {
            LakeSdks.GCS.require();
            yield "org.apache.iceberg.gcp.gcs.GCSFileIO";
          }
        };
    return (SupportsPrefixOperations) CatalogUtil.loadFileIO(fileIo, properties, null, vended);
  }
}
