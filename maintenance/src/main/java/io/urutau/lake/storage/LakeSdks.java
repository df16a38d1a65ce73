package io.urutau.lake.storage;

import io.urutau.sink.SdkJar;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The jars of the catalogs and stores whose clients are not in the job's jar. */
public final class LakeSdks {
  public static final SdkJar AZURE =
      new SdkJar("urutau-azure.jar", "Azure storage", "com.azure.storage.blob.BlobClient");
  public static final SdkJar GCS =
      new SdkJar("urutau-gcs.jar", "Google Cloud", "com.google.cloud.storage.Storage");
  public static final SdkJar HIVE =
      new SdkJar(
          "urutau-hive.jar",
          "a Hive Metastore or a Hadoop file system",
          "org.apache.hadoop.hive.metastore.IMetaStoreClient");
  public static final SdkJar AWS_EXTRAS =
      new SdkJar(
          "urutau-aws-extras.jar",
          "an AWS feature that sink.properties turns on",
          "software.amazon.awssdk.crt.CRT");

  private static final Map<SdkJar, String> PACKAGES =
      Map.of(
          AZURE, "com.azure.",
          GCS, "com.google.(cloud|auth|api).",
          HIVE, "org.apache.(hadoop|thrift).",
          AWS_EXTRAS, "software.amazon.");

  private LakeSdks() {}

  /**
   * Returns the absent jar that holds a class which, by this stack trace, could not be loaded. That
   * covers the classes that Iceberg loads because a property names them.
   */
  public static Optional<SdkJar> missingIn(String trace) {
    return PACKAGES.entrySet().stream()
        .filter(
            sdk ->
                Pattern.compile("(NoClassDefFoundError|ClassNotFoundException).*" + sdk.getValue())
                    .matcher(trace)
                    .find())
        .map(Map.Entry::getKey)
        .filter(jar -> !jar.isPresent())
        .findFirst();
  }
}
