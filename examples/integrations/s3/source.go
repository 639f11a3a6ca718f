package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/skills/skills/source"
	"github.com/skills/skills/source/objectsource"
)

// bucketSource returns the skills in a bucket of any driver.
func bucketSource(bucket *blob.Bucket) source.Source {
	list := func(ctx context.Context, token string) ([]objectsource.Object, string, error) {
		pageToken := blob.FirstPageToken
		if token != "" {
			pageToken = []byte(token)
		}
		page, next, err := bucket.ListPage(ctx, pageToken, 1000, nil)
		var objects []objectsource.Object
		for _, object := range page {
			objects = append(objects, objectsource.Object{Key: object.Key, ETag: etag(object), Size: object.Size})
		}
		return objects, string(next), err
	}
	open := func(ctx context.Context, key string) (io.ReadCloser, error) {
		reader, err := bucket.NewReader(ctx, key, nil)
		if gcerrors.Code(err) == gcerrors.NotFound {
			return nil, fs.ErrNotExist
		}
		return reader, err
	}
	return objectsource.New(list, open)
}

// etag prefers S3's own, since an object that was uploaded in parts has no MD5.
func etag(object *blob.ListObject) string {
	var native types.Object
	if object.As(&native) && native.ETag != nil {
		return *native.ETag
	}
	return fmt.Sprintf("%x %d", object.MD5, object.ModTime.UnixNano())
}
