package io.urutau.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.cloud.storage.StorageException;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.Secret;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.nio.file.FileSystemException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.thrift.transport.TTransportException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.ApiCallTimeoutException;
import software.amazon.awssdk.core.exception.SdkClientException;

class IcebergErrorsTest {
  private static final String URI = "jdbc:postgresql://catalog/lake?user=u&password=uri-secret";

  private final IcebergErrors errors =
      new IcebergErrors(
          new LakeSettings(
              LakeSettings.JDBC,
              new Secret(URI),
              "lake",
              "/warehouse",
              "client",
              new Secret("oauth-secret"),
              null,
              Map.of(
                  "s3.secret-access-key",
                  new Secret("s3-secret"),
                  "client.region",
                  new Secret("us-east-1")),
              Map.of(),
              2,
              1));

  static Stream<Arguments> failures() {
    return Stream.of(
        arguments(new ForbiddenException("no"), LakeCodes.DENIED),
        arguments(new BadRequestException("invalid_client"), LakeCodes.DENIED),
        arguments(new RESTException("Unable to process (code: 403)"), LakeCodes.DENIED),
        arguments(new RESTException("Unable to process (code: 429)"), LakeCodes.UNAVAILABLE),
        arguments(new RESTException("Unable to process (code: 502)"), LakeCodes.UNAVAILABLE),
        arguments(new RESTException("Unable to process (code: 405)"), LakeCodes.REFUSED),
        arguments(new ServiceUnavailableException("later"), LakeCodes.UNAVAILABLE),
        arguments(new RESTException(new ConnectException(), "failed"), LakeCodes.UNAVAILABLE),
        arguments(new IOException(new CertificateException()), LakeCodes.REFUSED),
        arguments(new CommitFailedException("conflict"), LakeCodes.UNAVAILABLE),
        arguments(new SQLException("wrong password", "28P01"), LakeCodes.DENIED),
        arguments(new SQLException("no grant", "42501"), LakeCodes.DENIED),
        arguments(new SQLException("rejected", "08004"), LakeCodes.DENIED),
        arguments(new SQLException("connection lost", "08006"), LakeCodes.UNAVAILABLE),
        arguments(new SQLException("[SQLITE_BUSY] locked"), LakeCodes.UNAVAILABLE),
        arguments(new SQLException("no such table", "42P01"), LakeCodes.REFUSED),
        arguments(aws(404, "NoSuchKey"), LakeCodes.FILE_ACCESS),
        arguments(aws(404, "NoSuchBucket"), LakeCodes.NO_BUCKET),
        arguments(aws(400, "ExpiredToken"), LakeCodes.NO_CREDENTIALS),
        arguments(aws(400, null), LakeCodes.NO_CREDENTIALS),
        arguments(aws(403, "AccessDenied"), LakeCodes.DENIED),
        arguments(aws(503, "SlowDown"), LakeCodes.UNAVAILABLE),
        arguments(aws(400, "RequestTimeout"), LakeCodes.UNAVAILABLE),
        arguments(aws(400, "InvalidArgument"), LakeCodes.REFUSED),
        arguments(
            SdkClientException.create("Unable to load credentials"), LakeCodes.NO_CREDENTIALS),
        arguments(aws(400, "ThrottlingException"), LakeCodes.UNAVAILABLE),
        arguments(ApiCallTimeoutException.create(1), LakeCodes.UNAVAILABLE),
        arguments(new StorageException(429, "slow down"), LakeCodes.UNAVAILABLE),
        arguments(new StorageException(404, "No such object"), LakeCodes.FILE_ACCESS),
        arguments(new StorageException(400, "Invalid argument"), LakeCodes.REFUSED),
        arguments(new OtherCloudException(503, "busy"), LakeCodes.UNAVAILABLE),
        arguments(new OtherCloudException(403, "no"), LakeCodes.DENIED),
        arguments(
            new OtherCloudException(403, "Signed expiry time [x] has to be after"),
            LakeCodes.NO_CREDENTIALS),
        arguments(new TTransportException("closed"), LakeCodes.UNAVAILABLE),
        arguments(new MetaException("AccessControlException: no"), LakeCodes.DENIED),
        arguments(
            new MetaException("ClassNotFoundException: org.apache.hadoop.fs.s3a.S3AFileSystem"),
            LakeCodes.REFUSED),
        arguments(new NotFoundException("x.parquet"), LakeCodes.FILE_ACCESS),
        arguments(
            new FileSystemException("x", null, "No space left on device"), LakeCodes.UNAVAILABLE),
        arguments(new IllegalStateException("unknown"), LakeCodes.REFUSED));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("failures")
  void theInnermostKnownCauseDecidesTheCode(Exception failure, ErrorCode code) {
    Exception wrapped = new RuntimeException(failure);

    UrutauException error = errors.classify(LocalTable.NAME, wrapped);

    assertThat(error.code()).isEqualTo(code);
    assertThat(error).hasMessageContaining("lake.orders").hasCause(wrapped);
  }

  @Test
  void aCodedErrorAndAFatalOnePassThrough() {
    UrutauException coded = LakeCodes.CONTENDED.error(LocalTable.NAME, 30);
    OutOfMemoryError fatal = new OutOfMemoryError();

    assertThat(errors.classify(LocalTable.NAME, new IOException(coded))).isSameAs(coded);
    assertThatThrownBy(() -> errors.classify(LocalTable.NAME, new IOException(fatal)))
        .isSameAs(fatal);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {URI, "uri-secret", "oauth-secret", "s3-secret", "?sv=1&sig=vended-secret"})
  void aSecretIsRemovedFromTheMessageAlongWithTheStackTrace(String secret) {
    assertThat(errors.classify(LocalTable.NAME, new IOException(secret + " in us-east-1")))
        .hasMessageNotContaining("-secret")
        .hasMessageContaining("in us-east-1")
        .hasNoCause();
  }

  private static AwsServiceException aws(int status, String code) {
    return AwsServiceException.builder()
        .statusCode(status)
        .awsErrorDetails(AwsErrorDetails.builder().errorCode(code).build())
        .build();
  }

  /** Stands for the exception of an SDK that Urutau has never seen. */
  public static final class OtherCloudException extends IOException {
    private final int status;

    OtherCloudException(int status, String message) {
      super(message);
      this.status = status;
    }

    public int getStatusCode() {
      return status;
    }
  }
}
