package io.urutau.lake.storage;

import com.azure.storage.blob.BlobClient;
import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.BlobContainerClientBuilder;
import com.azure.storage.blob.models.BlobItem;
import com.azure.storage.blob.models.BlobListDetails;
import com.azure.storage.blob.models.ListBlobsOptions;
import com.azure.storage.file.datalake.DataLakeFileSystemClient;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.azure.adlsv2.ADLSFileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.io.SupportsStorageCredentials;

/**
 * Azure storage, with or without a hierarchical namespace. Iceberg's {@link ADLSFileIO} signs in
 * and reads. The rest goes through the Blob API with the same login, because that class ignores
 * vended credentials, lists paths instead of locations, hides a failed delete, and keeps up to 256
 * MB of each file that it writes on the heap.
 */
public final class AzureFileIO implements SupportsPrefixOperations, SupportsStorageCredentials {
  private static final long serialVersionUID = 1L;

  /** The clients for each set of properties that a catalog vended. */
  private final Map<Map<String, String>, ADLSFileIO> clients = new ConcurrentHashMap<>();

  private Map<String, String> properties = Map.of();
  private List<StorageCredential> credentials = List.of();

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
    return client(location).newInputFile(location);
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return client(location).newInputFile(location, length);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return new AzureOutputFile(newInputFile(location), blob(location));
  }

  @Override
  public void deleteFile(String location) {
    blob(location).deleteIfExists();
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    String path = pathOf(prefix);
    ListBlobsOptions options =
        new ListBlobsOptions()
            .setPrefix(path)
            .setDetails(new BlobListDetails().setRetrieveMetadata(true));
    return () ->
        container(prefix).listBlobs(options, null).stream()
            .filter(blob -> !isFolder(blob))
            .map(
                blob ->
                    new FileInfo(
                        prefix + blob.getName().substring(path.length()),
                        blob.getProperties().getContentLength(),
                        blob.getProperties().getLastModified().toInstant().toEpochMilli()))
            .iterator();
  }

  @Override
  public void deletePrefix(String prefix) {
    listPrefix(prefix).forEach(file -> deleteFile(file.location()));
  }

  @Override
  public void close() {
    clients.values().forEach(ADLSFileIO::close);
    clients.clear();
  }

  /** An account with a hierarchical namespace lists each folder as an empty blob with this mark. */
  private static boolean isFolder(BlobItem blob) {
    return blob.getMetadata() != null
        && Boolean.parseBoolean(blob.getMetadata().get("hdi_isfolder"));
  }

  private static String pathOf(String location) {
    return location.replaceFirst("^[^/]*//[^/]*/?", "");
  }

  private BlobClient blob(String location) {
    return container(location).getBlobClient(pathOf(location));
  }

  private BlobContainerClient container(String location) {
    DataLakeFileSystemClient files = client(location).client(location);
    return new BlobContainerClientBuilder()
        .endpoint(files.getFileSystemUrl().replaceFirst("^([^/]*//[^/]*?)\\.dfs\\.", "$1.blob."))
        .pipeline(files.getHttpPipeline())
        .buildClient();
  }

  /** Returns the client that has the vended credential with the longest matching prefix, if any. */
  private ADLSFileIO client(String location) {
    Map<String, String> vended =
        credentials.stream()
            .filter(credential -> location.startsWith(credential.prefix()))
            .max(Comparator.comparingInt(credential -> credential.prefix().length()))
            .map(StorageCredential::config)
            .orElse(Map.of());
    return clients.computeIfAbsent(
        vended,
        unused -> {
          Map<String, String> all = new HashMap<>(properties);
          all.putAll(vended);
          ADLSFileIO client = new ADLSFileIO();
          client.initialize(all);
          return client;
        });
  }
}
